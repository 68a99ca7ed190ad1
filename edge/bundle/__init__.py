"""Model bundles: manifest, download, graph rewrites, TFLite conversion and runtimes."""
