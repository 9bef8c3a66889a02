"""Raw mass spectra: a reader a format, each giving `Spectrum` records, and a folder or archive of them as a table."""
