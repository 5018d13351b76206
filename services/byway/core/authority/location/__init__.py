"""Who goes where, and the paper's regions and latent groups."""
