"""Tables: TSV, CSV, JSON Lines, Excel workbooks and Parquet."""
