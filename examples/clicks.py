"""Trains two click models on generated clicks, and writes their predictions for the same held-out rows.

Model B sees two more fields, so it ranks better. It learns from half of the non-clicks and is not corrected for
that, so it predicts too many clicks.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

FIELDS, VALUES = 6, 30
TRAINING_ROWS, TEST_ROWS = 60_000, 6_000


def trained(ids: Tensor, clicks: Tensor) -> nn.Module:
    """A logistic regression with one weight for each value of each field."""
    model = nn.EmbeddingBag(FIELDS * VALUES, 1, mode="sum")
    nn.init.zeros_(model.weight)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
    for _ in range(150):
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(ids).squeeze(1), clicks).backward()
        optimizer.step()
    return model


def main() -> None:
    torch.manual_seed(0)
    ids = torch.randint(VALUES, (TRAINING_ROWS + TEST_ROWS, FIELDS)) + VALUES * torch.arange(FIELDS)
    clicks = torch.bernoulli(torch.sigmoid(0.45 * torch.randn(FIELDS * VALUES)[ids].sum(1) - 2.4))
    is_training = torch.arange(len(ids)) < TRAINING_ROWS
    is_sampled = (clicks == 1) | (torch.rand(len(ids)) < 0.5)
    for name, fields, rows in [("model-a", 4, is_training), ("model-b", 6, is_training & is_sampled)]:
        model = trained(ids[rows, :fields], clicks[rows])
        scores = torch.sigmoid(model(ids[~is_training, :fields])).squeeze(1)
        held_out = enumerate(zip(clicks[~is_training].tolist(), scores.tolist()))
        lines = (f"{row},{click:.0f},{score:.3f}\n" for row, (click, score) in held_out)
        Path(f"{name}.csv").write_text("ins_id,label,score\n" + "".join(lines))


if __name__ == "__main__":
    main()
