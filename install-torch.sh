#!/bin/sh
# Installs PyTorch without CUDA where it can. Give it the environment's pip: sh install-torch.sh .venv/bin/pip
# Its own dependencies come with HyperTab's.
set -eu
trap 'exit 130' INT # an interrupted download must not start the larger one
pip=${1:-pip}
torch=torch==2.13.0
index=${TORCH_INDEX:-https://download.pytorch.org/whl/cpu}

# It may be installed already, or lie in a folder that pip is set to look in.
if "$pip" install --no-deps --no-index "$torch" >/dev/null 2>&1; then
  exit 0
fi

# Only on Linux does PyPI's build bring CUDA.
if [ "$(uname -s)" = Linux ]; then
  echo "Downloading PyTorch's CPU build, about 200 MB."
  if "$pip" install --no-deps --retries 1 --timeout 15 --index-url "$index" "$torch+cpu"; then
    exit 0
  fi
  echo "The CPU build could not be had, so this takes PyPI's, with CUDA: about 3 GB. Ctrl-C stops it."
fi
"$pip" install "$torch"
