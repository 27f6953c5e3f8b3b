"""What every page is: its state, its views and its pin."""
