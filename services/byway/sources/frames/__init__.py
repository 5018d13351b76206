"""Records from pandas, GeoPandas and Polars frames. Neither pandas nor pyarrow is ever imported."""
