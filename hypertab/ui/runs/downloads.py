"""A finished run's files. Each is read or made only once its button is pressed."""

import streamlit as st

from hypertab.evaluation.run_results import Results
from hypertab.runs.figure_files import figures_zip
from hypertab.runs.folder import TABLES, RunFolder
from hypertab.runs.safe_files import zip_bytes
from hypertab.ui.runs.run_sections import is_owner


def main_downloads(folder: RunFolder, results: Results) -> None:
    st.download_button("Download the report", folder.report_file.read_bytes, "report.html", on_click="ignore")
    hint = (
        "Each as SVG, PDF and PNG at a journal's column width, with captions. Drawing them takes some "
        "seconds."
    )
    st.download_button(
        "Download the figures", lambda: figures_zip(results), "figures.zip", help=hint, on_click="ignore"
    )


def all_downloads(folder: RunFolder) -> None:
    bundle = folder.bundle_file
    st.download_button("Report, tables and settings (zip)", bundle.read_bytes, bundle.name, on_click="ignore")
    st.caption("With your files beside its settings.json, the command line gives the same numbers again.")
    with st.container(horizontal=True):
        for name in TABLES:
            if (file := folder.path / name).exists():
                st.download_button(name, file.read_bytes, name, on_click="ignore")
    if is_owner():

        def whole_run() -> bytes:
            return zip_bytes(sorted(folder.path.rglob("[!.]*")), folder.path)

        st.download_button("The whole run (zip)", whole_run, "run.zip", on_click="ignore")
        st.caption("It also holds the final models and your data, for predicting on the command line.")
