"""podfate: what will Kubernetes do with these pods on these nodes, and why?"""
