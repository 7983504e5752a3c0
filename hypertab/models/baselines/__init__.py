"""The standard models that HyperTab is compared with by default."""
