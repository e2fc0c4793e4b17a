"""What a researcher would write without iterlearn. Each returns seconds a lesson.

python benchmarks/baselines.py    runs `script`, so that a whole process can be timed
"""

from time import perf_counter

import numpy as np

# The language of the example `chain`.
TABLE = np.array([[0.6, 0.3, 0.1], [0.3, 0.5, 0.2], [0.1, 0.2, 0.7]])
PRIOR, ITEMS, CHAINS, GENERATIONS = np.array([0.2, 0.3, 0.5]), 3, 1000, 25


def learner(table, prior, items):
    """From a teacher's grammar to its pupil's."""
    logs, log_prior = np.log(table), np.log(prior)

    def pupil(teacher, rng):
        odds = np.exp(logs @ rng.multinomial(items, table[teacher]) + log_prior)
        return int((odds / odds.sum()).cumsum()[:-1].searchsorted(rng.random()))

    return pupil


def lineage(generations, rng, pupil):
    held = [0]
    while len(held) <= generations:
        held.append(pupil(held[-1], rng))
    return held


def loop():
    started = perf_counter()
    lineage(100_000, np.random.default_rng(1), learner(TABLE, PRIOR, ITEMS))
    return (perf_counter() - started) / 100_000


def script():
    from matplotlib import pyplot

    rng, pupil = np.random.default_rng(1), learner(TABLE, PRIOR, ITEMS)
    held = np.array([lineage(GENERATIONS, rng, pupil) for _ in range(CHAINS)])
    pyplot.plot([np.bincount(column, minlength=3) / CHAINS for column in held.T])
    pyplot.savefig("shares.png")


def on_mesa(table, prior, items, circles, generations, models=1):
    """`circles` lists each seat's teachers."""
    import mesa

    pupil = learner(table, prior, items)

    class Speaker(mesa.Agent):
        held = upcoming = 0

        def listen(self):
            rng, circle = self.model.rng, self.circle
            teacher = circle[int(rng.random() * len(circle))] if len(circle) > 1 else circle[0]
            self.upcoming = pupil(teacher.held, rng)

        def mature(self):
            self.held = self.upcoming

    class Community(mesa.Model):
        def __init__(self, seed):
            super().__init__(rng=seed)
            self.speakers, self.history = [Speaker(self) for _ in circles], []
            for speaker, circle in zip(self.speakers, circles, strict=True):
                speaker.circle = [self.speakers[seat] for seat in circle]

        def step(self):
            self.agents.do("listen")
            for speaker in self.speakers:
                speaker.mature()
            self.history.append([speaker.held for speaker in self.speakers])

    started = perf_counter()
    for seed in range(models):
        model = Community(seed)
        started = started if models > 1 else perf_counter()  # a large network is set-up
        for _ in range(generations):
            model.step()
    return (perf_counter() - started) / (models * generations * len(circles))


def chains_on_mesa():
    return on_mesa(TABLE, PRIOR, ITEMS, [[0]], GENERATIONS, CHAINS)


def inherited_bias(seats=100_000, generations=30):
    """The example `thompson-2016`, with MAP learners who have 100 genes and hear two items."""
    rng = np.random.default_rng(1)
    genes_on, speaks_second = rng.binomial(100, 0.5, seats), rng.random(seats) < 0.55
    started = perf_counter()
    for _ in range(generations):
        share = speaks_second.mean()
        allies = np.where(speaks_second, share, 1 - share)
        inherited = genes_on[rng.choice(seats, seats, p=allies / allies.sum())]
        genes_on = inherited - rng.binomial(inherited, 0.001) + rng.binomial(100 - inherited, 0.001)
        seconds_heard = rng.binomial(2, 0.05 + 0.9 * rng.choice(speaks_second, seats))
        lead = genes_on * np.array([1 / 361, 1, 361])[seconds_heard] - (100 - genes_on)
        speaks_second = (lead > 0) | ((lead == 0) & (rng.random(seats) < 0.5))
    return (perf_counter() - started) / (seats * generations)


if __name__ == "__main__":
    script()
