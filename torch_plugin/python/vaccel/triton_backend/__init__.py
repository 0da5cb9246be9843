"""The Triton backend. Every `import triton` imports `compiler` and `driver`, so they stay light."""
