"""The peer on pictures: a small convolutional network, in PyTorch on the CPU."""

import numpy as np
import torch
from torch import nn

_BATCH = 128


class SmallCNN:
    """Two blocks of 32 and 64 filters, then 128 units. AdamW, with one cycle up to 0.003."""

    def __init__(self, image_shape, epochs, seed):
        self.shape = (*image_shape, 1)[:3]
        self.epochs, self.seed = epochs, seed

    def fit(self, X, y):
        torch.manual_seed(self.seed)
        self.classes, codes = np.unique(y, return_inverse=True)
        self.mean, self.deviation = float(X[:5000].mean()), float(X[:5000].std())
        pictures, targets = self._pictures(X), torch.as_tensor(codes)
        self.network = self._network().to(memory_format=torch.channels_last)
        optimiser = torch.optim.AdamW(self.network.parameters(), fused=True)
        n_steps = self.epochs * -(-len(X) // _BATCH)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.003, total_steps=n_steps)
        for _ in range(self.epochs):
            for batch in torch.randperm(len(X)).split(_BATCH):
                optimiser.zero_grad()
                scores = self.network(pictures[batch].permute(0, 3, 1, 2))
                nn.functional.cross_entropy(scores, targets[batch]).backward()
                optimiser.step()
                schedule.step()
        self.network.eval()
        return self

    def predict(self, X):
        with torch.inference_mode():
            batches = self._pictures(X).split(_BATCH)
            scores = torch.cat([self.network(batch.permute(0, 3, 1, 2)) for batch in batches])
        return self.classes[scores.argmax(dim=1).numpy()]

    def _pictures(self, X):
        scaled = (X.astype(np.float32) - self.mean) / self.deviation
        return torch.as_tensor(scaled.reshape(-1, *self.shape))

    def _network(self):
        height, width, channels = self.shape

        def block(n_in, n_out):
            return (
                nn.Conv2d(n_in, n_out, 3, padding=1),
                nn.MaxPool2d(2),
                nn.BatchNorm2d(n_out),
                nn.ReLU(),
            )

        return nn.Sequential(
            *block(channels, 32),
            *block(32, 64),
            nn.Flatten(),
            nn.Dropout(0.25),
            nn.Linear(64 * (height // 4) * (width // 4), 128),
            nn.ReLU(),
            nn.Dropout(0.25),
            nn.Linear(128, len(self.classes)),
        )
