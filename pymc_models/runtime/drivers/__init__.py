"""One `Driver` for each sampling interface. `SamplerSpec.driver` holds its import path."""
