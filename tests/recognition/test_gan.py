"""The GAN baseline."""

from uatrlib.experiments.preparation import prepare, resolve
from uatrlib.recognition.augmentation import MOST_FRAMES, train_gan
from uatrlib.runtime import seeded


def test_trained_on_stretches_it_makes_whole_spectrograms_with_each_class_tone(hums):
    sizes = {"segment_seconds": 12, "hop_seconds": 0.03, "frame_pool": 1, "batch_size": 8}
    recordings, s = resolve(hums, "tiny", gan_steps=400, **sizes)
    inputs, split = prepare(recordings, s)
    real, labels = inputs.clean(split.train)
    with seeded(0):
        made = train_gan(inputs, split.train, s)(labels)
    assert made.shape == real.shape
    assert made.shape[-1] > 2 * MOST_FRAMES
    loudest = [x[..., MOST_FRAMES:].mean(-1).argmax(1) for x in (made, real)]
    assert (loudest[0] - loudest[1]).abs().max() <= 1
