"""Real Solr and nginx processes on loopback ports, shared by the demo, the benchmark and the tests."""
