"""The paper's tree of areas."""
