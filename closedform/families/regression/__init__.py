"""The Normal–Inverse-Gamma family of linear regression, with its priors and input validation."""
