"""What a user might bring."""

import torch


class Thumbnail:
    def __init__(self, size=8):
        self.size = size

    def __call__(self, batch):
        return batch.images(self.size, 2 * self.size).flatten(1)


class NearestMean:
    def fit(self, features, writers):
        self.means = torch.stack([features[writers == w].mean(0) for w in writers.unique()])
        return self

    def score(self, features):
        return -torch.cdist(features.double(), self.means.double())


class Perceptron(torch.nn.Module):
    """Random weights, dropout and batch norm, and a fit that would carry on from the last one."""

    def __init__(self, size=128):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.BatchNorm1d(size), torch.nn.Dropout(0.3))
        self.fits = 0

    def fit(self, features, writers):
        self.fits += 1
        assert self.fits == 1
        self.head = torch.nn.Linear(features.shape[1], int(writers.max()) + 1)
        optimiser = torch.optim.SGD(self.parameters(), 0.1)
        for _ in range(10):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(self.score(features), writers).backward()
            optimiser.step()
        return self

    def score(self, features):
        return self.head(self.body(features))
