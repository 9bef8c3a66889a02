"""The saved model: what it needs of new data, how it predicts, and its file. It needs no PyTorch."""
