import torch
from torch.utils.data import DataLoader, TensorDataset


def fit(records):
    assert torch.version.cuda is None and torch.get_num_threads() <= 2
    waves = torch.from_numpy(records[0].signal[:20_000].reshape(-1, 100, 2)).mT
    network = torch.nn.Conv1d(2, 1, 100)
    optimizer = torch.optim.Adam(network.parameters())
    for context in ("fork", "spawn"):
        loader = DataLoader(
            TensorDataset(waves), 20, num_workers=2, multiprocessing_context=context
        )
        batches = [batch for (batch,) in loader]
        assert torch.equal(torch.cat(batches), waves)
    network(batches[0]).square().mean().backward()
    optimizer.step()
    torch.save(network.state_dict(), "weights.pt")
    network.load_state_dict(torch.load("weights.pt"))


def predict(record):
    return ["N"] * len(record.beats)
