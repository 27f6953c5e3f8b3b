"""The papers' studies: many datasets, methods and splits, run resumably and summarised."""
