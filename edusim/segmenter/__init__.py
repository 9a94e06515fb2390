"""EDU segmentation: a CRF generates candidates, and a subtree reranker selects one."""
