"""python -m markersift."""

from markersift.cli import program

if __name__ == "__main__":
    program()
