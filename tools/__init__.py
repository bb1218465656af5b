"""Programs that put questions to a real Kubernetes control plane. See README.md here."""
