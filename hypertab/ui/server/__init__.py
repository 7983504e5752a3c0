"""What lies below the pages: sign-in, downloads and the worker."""
