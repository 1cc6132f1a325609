"""What operators watch: readiness, metrics and a log line for each request."""
