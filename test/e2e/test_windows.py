"""Convolution and pooling with their gradients, against loops over each window."""

import numpy as np
from cases import IS_THEANO, T, lib, packed, pytensor_only, theano_only

if IS_THEANO:
    from theano.tensor.nnet import abstract_conv, conv3d2d
    from theano.tensor.signal import conv, pool


def pull_back(output, inputs, gradient):
    return lib.grad(None, inputs, known_grads={output: gradient})


def taps_of(position, space, window, strides, dilations, pads):
    """Each (tap, place in the image) of one window that is inside the image."""
    for tap in np.ndindex(*window):
        place = np.multiply(position, strides) + np.multiply(tap, dilations) - pads
        if (place >= 0).all() and (place < space).all():
            yield tap, tuple(place)


def convolve(x, w, g, strides, dilations, pads, groups):
    """The correlation of x with w, and the gradients of its product with g."""
    y, dx, dw = np.zeros(g.shape), np.zeros(x.shape), np.zeros(w.shape)
    ins, outs = w.shape[1], w.shape[0] // groups
    for group, *o in np.ndindex(groups, *g.shape[2:]):
        c, k = np.s_[group * ins : (group + 1) * ins, group * outs : (group + 1) * outs]
        for tap, i in taps_of(o, x.shape[2:], w.shape[2:], strides, dilations, pads):
            at_x, at_w, at_y = (np.s_[:], c, *i), (k, np.s_[:], *tap), (np.s_[:], k, *o)
            y[at_y] += x[at_x] @ w[at_w].T
            dx[at_x] += g[at_y] @ w[at_w]
            dw[at_w] += g[at_y].T @ x[at_x]
    return y, dx, dw


def add_convolution(p, image, filters, mode, pads, dtype="float32", **options):
    space = len(image) - 2
    strides = options.get("subsample", (1,) * space)
    dilations = options.get("filter_dilation", (1,) * space)
    flips = tuple(range(2, 2 + space)) if options.get("filter_flip", True) else ()
    before, after = np.array([pad if isinstance(pad, tuple) else (pad, pad) for pad in pads]).T
    spans = (np.array(filters[2:]) - 1) * dilations + 1
    sizes = (image[2:] + before + after - spans) // strides + 1

    x, w = p.normal(*image, dtype=dtype), p.normal(*filters, dtype=dtype)
    g = p.normal(image[0], filters[0], *sizes, dtype=dtype)
    y = (T.nnet.conv2d if space == 2 else T.nnet.conv3d)(x, w, border_mode=mode, **options)
    arrays = p.values[x], np.flip(p.values[w], flips), p.values[g]
    output, dx, dw = convolve(*arrays, strides, dilations, before, options.get("num_groups", 1))
    wanted = [output, dx, np.flip(dw, flips)]
    for actual, expected in zip([y, *pull_back(y, [x, w], g)], wanted, strict=True):
        p.expect(actual, expected)


@theano_only
@packed
def test_convolution(p):
    add_convolution(p, (2, 2, 5, 6), (3, 2, 2, 3), "valid", (0, 0), input_shape=(2, 2, None, 6))
    add_convolution(p, (1, 1, 4, 3), (2, 1, 3, 2), "full", (2, 1), "float64")
    add_convolution(p, (2, 2, 6, 7), (2, 2, 3, 2), "half", (2, 1), filter_dilation=(2, 1))
    add_convolution(p, (2, 1, 8, 7), (2, 1, 3, 3), (1, 4), (1, 4), subsample=(3, 2))
    add_convolution(p, (8, 32, 5, 4), (64, 32, 3, 3), "half", (1, 1))
    lopsided = ((2, 0), (0, 1))
    add_convolution(p, (2, 4, 4, 5), (6, 2, 2, 2), lopsided, lopsided, num_groups=2)
    add_convolution(p, (2, 3, 1, 9), (2, 3, 1, 4), "valid", (0, 0), filter_flip=False)
    add_convolution(p, (1, 2, 4, 5, 4), (2, 2, 2, 3, 2), (1, 0, 1), (1, 0, 1), subsample=(2, 1, 1))

    x, w = p.normal(2, 2, 6), p.normal(3, 2, 3)
    arrays = p.values[x], p.values[w][..., ::-1], np.zeros((2, 3, 6))
    causal = abstract_conv.causal_conv1d(x, w, (3, 2, 3), filter_dilation=2)
    p.expect(causal, convolve(*arrays, [1], [2], [4], 1)[0])

    x, w = p.normal(4, 5), p.normal(2, 3)
    arrays = p.values[x][None, None], p.values[w][None, None, ::-1, ::-1], np.zeros((1, 1, 3, 7))
    legacy = conv.conv2d(x, w, border_mode="full", subsample=(2, 1))
    p.expect(legacy, convolve(*arrays, [2, 1], [1, 1], [1, 2], 1)[0][0, 0])

    # Time comes before the channels here.
    x, w = p.normal(2, 4, 2, 4, 5), p.normal(3, 2, 2, 3, 2)
    for mode, pads, sizes in [("valid", [0, 0, 0], (3, 2, 4)), ("full", [1, 2, 1], (5, 6, 6))]:
        g = p.normal(2, sizes[0], 3, *sizes[1:])
        y = conv3d2d.conv3d(x, w, border_mode=mode)
        image, filters, gradient = (p.values[each].swapaxes(1, 2) for each in (x, w, g))
        ones = [1, 1, 1]
        output, dx, dw = convolve(image, np.flip(filters, (2, 3, 4)), gradient, ones, ones, pads, 1)
        wanted = [output, dx, np.flip(dw, (2, 3, 4))]
        for actual, expected in zip([y, *pull_back(y, [x, w], g)], wanted, strict=True):
            p.expect(actual, expected.swapaxes(1, 2))


def add_pooling(p, shape, mode, window, strides, pads, sizes, ignore_border=True):
    space = len(window)
    # Few distinct values, so that the maxima have ties.
    x = p.integers(-2, 3, *shape, dtype="float32")
    g, h = p.normal(*shape[:-space], *sizes), p.normal(*shape)
    image, gradient, second = (p.values[each] for each in (x, g, h))
    y, dx, dg = np.zeros(gradient.shape), np.zeros(shape), np.zeros(gradient.shape)
    for o in np.ndindex(*sizes):
        places = [(..., *i) for _, i in taps_of(o, shape[-space:], window, strides, 1, pads)]
        values = np.array([image[place] for place in places])
        count = np.prod(window) if mode == "average_inc_pad" and ignore_border else len(places)
        shares = np.full(values.shape, 1 if mode == "sum" else 1 / count)
        if mode == "max":
            shares = values == values.max(0)
        y[(..., *o)] = values.max(0) if mode == "max" else (values * shares).sum(0)
        for place, share in zip(places, shares, strict=True):
            dx[place] += share * gradient[(..., *o)]
            dg[(..., *o)] += share * second[place]

    pooled = pool.Pool(ignore_border, mode, space)(x, window, strides, pads)
    first = pull_back(pooled, x, g)
    p.expect(pooled, y)
    p.expect(first, dx)
    p.expect(pull_back(first, g, h), dg)


@theano_only
@packed
def test_pooling(p):
    add_pooling(p, (2, 2, 7, 8), "max", (3, 3), (2, 2), (0, 0), (3, 3))
    add_pooling(p, (2, 5, 6), "max", (2, 3), (1, 3), (1, 2), (6, 3))
    add_pooling(p, (5, 7), "max", (2, 3), (3, 2), (0, 0), (2, 3), ignore_border=False)
    add_pooling(p, (2, 4, 3, 5), "max", (2, 2, 2), (2, 1, 2), (0, 0, 0), (2, 2, 2))
    add_pooling(p, (3, 8), "sum", (3,), (2,), (1,), (4,))
    add_pooling(p, (2, 5, 6), "average_inc_pad", (3, 2), (2, 2), (1, 1), (3, 4))
    add_pooling(p, (2, 5, 6), "average_exc_pad", (3, 2), (2, 2), (1, 1), (3, 4))
    add_pooling(p, (2, 5, 6), "average_inc_pad", (2, 4), (2, 3), (0, 0), (3, 2), False)
    p.expect(pool.pool_2d(p.normal(2, 1, 4), (2, 2), ignore_border=True), np.zeros((2, 0, 2)))


@pytensor_only
@packed
def test_signal_convolution(p):
    from pytensor.tensor.signal import convolve1d, convolve2d

    x, w = p.normal(7), p.normal(3)
    for mode in ("full", "valid", "same"):
        p.same_gradients(convolve1d(x, w, mode=mode), x, w)
    p.same(convolve1d(w, x, mode="valid"), convolve1d(p.normal(2, 6), w))
    image, kernel = p.normal(2, 5, 4), p.normal(2, 2, 3)
    for mode in ("full", "valid"):
        p.same_gradients(convolve2d(image, kernel, mode=mode), image, kernel)
