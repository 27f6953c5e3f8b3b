"""What runs behind the pages: jobs, links and files."""
