"""Jobs over files: streaming prediction, document comparison and loading, and Dask."""
