"""Neural networks on vectors, images and particle sets. They need the extra `nn`."""
