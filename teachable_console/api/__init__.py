"""What a page can ask for. Each call is a method whose parameters are the fields of the request."""
