"""Paraphrase identification: classifier, decision, explanation, training and evaluation."""
