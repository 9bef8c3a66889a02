from markersift.io.tables.cells import NO_LABEL as NO_LABEL  # transitional
