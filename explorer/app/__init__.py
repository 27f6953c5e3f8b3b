"""The pages, and the dashboard that arranges them."""
