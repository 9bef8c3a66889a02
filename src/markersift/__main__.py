"""python -m markersift."""

from markersift.cli import main

if __name__ == "__main__":
    main()
