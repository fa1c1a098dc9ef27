"""The flight: its values, its model, its file and the store that holds the files."""
