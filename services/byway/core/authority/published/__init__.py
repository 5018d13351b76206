"""The paper's two ensembles."""
