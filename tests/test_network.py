from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from markersift import DivergenceError, InputError
from markersift.network.activations import ACTIVATIONS
from markersift.network.losses import CLASS_LOSSES, cross_entropy, squared_error, tanh_squared_error
from markersift.network.model import Networks
from markersift.network.optimisers import Adam, BoldDriver, Rprop, Slope
from markersift.network.penalties import L1, L2, GroupL1
from markersift.network.runtime import computing, find_device
from markersift.network.training import Samples, Schedule, Stop, take, train

CPU = torch.device("cpu")


def noise(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def problem(networks=1, rows=80, inputs=4):
    X = noise(rows, inputs)
    targets = (X[:, 0] + noise(rows, seed=1) / 2 > 0).float().expand(networks, 1, rows)
    return Samples(X, targets, torch.full((networks, 1, rows), 1 / rows))


def test_gradients_are_equations_20_and_21():
    samples, networks = problem(), Networks.random((4, 5, 1), "tanh", [0], CPU)
    forward = networks.forward(samples.inputs)
    error, output_gradient = tanh_squared_error(forward.outputs, samples.targets, samples.weights)
    first, second = networks.split(networks.backward(forward, output_gradient))

    (w_ij, bias_j), (w_j, bias) = ((weight[0], bias[0]) for weight, bias in networks.layers)
    x, d = samples.inputs.T, 2 * samples.targets[0] - 1
    y = torch.tanh(w_ij @ x + bias_j)
    z = torch.tanh(w_j @ y + bias)
    assert_close(error[0], ((d - z) ** 2 / 2).mean())
    assert_close(second.weight[0, 0], ((z - d) * (1 - z**2) * y).mean(1))
    assert_close(first.weight[0], ((z - d) * (1 - z**2) * w_j.T * (1 - y**2)) @ x.T / 80)


def test_a_step_with_the_sign_gradient_is_equation_26_and_spares_biases():
    samples, start = problem(), Networks.random((4, 5, 1), "tanh", [0], CPU)
    start.layers[0].weight[0, 0, 0] = 0
    step = (start, samples, tanh_squared_error, BoldDriver(rate=0.5), Schedule(1, exact_zeros=False))
    plain, penalised = train(*step).networks, train(*step, [L1(torch.tensor([0.2]))]).networks
    expected = torch.zeros_like(start.parameters)
    start.split(expected)[0].weight.copy_(-0.5 * 0.2 * start.layers[0].weight.sign())
    assert_close(penalised.parameters - plain.parameters, expected)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("loss", [*CLASS_LOSSES.values(), squared_error])
@pytest.mark.parametrize(("inputs", "outputs"), [(4, 1), (40, 3)])
def test_written_gradients_equal_autograd(activation, loss, inputs, outputs):
    networks = Networks.random((inputs, 6, 5, 4, outputs), activation, [1, 2], CPU)
    X, gate, centre = noise(30, inputs), noise(2, inputs, seed=1), noise(2, inputs, seed=2)
    targets = (torch.arange(30) % 3 == torch.arange(outputs)[:, None]).float()[None]
    weights = noise(2, 1, 30).softmax(2)
    forward = networks.forward(X, gate, centre)
    written = networks.backward(forward, loss(forward.outputs, targets, weights)[1])

    parameters = networks.parameters.clone().requires_grad_()
    functions = {"logistic": torch.sigmoid, "silu": torch.nn.SiLU(), "hyperbola": lambda x: (1 + x * x).sqrt() - 1}
    signal = gated = ((X.T - centre[..., None]) * gate[..., None]).requires_grad_()
    for weight, bias in networks.split(parameters):
        field = weight @ signal + bias
        signal = (functions.get(activation) or getattr(torch, activation))(field)
    assert_close(written, torch.autograd.grad(loss(field, targets, weights)[0].sum(), parameters, retain_graph=True)[0])
    at_inputs = torch.autograd.grad(field.sum(), gated)[0].square().mean(2)
    assert_close(networks.mean_square_input_gradient(forward, torch.ones_like(field)), at_inputs)


@pytest.mark.parametrize(
    ("optimiser", "steps", "batch_size"),
    [(Adam(), 300, None), (Adam(), 60, 32), (BoldDriver(), 15, None), (Rprop(), 15, None)],
)
def test_a_network_in_a_batch_equals_the_same_network_alone(optimiser, steps, batch_size):
    masks = (noise(3, 1, 80, seed=3) > -0.5).float()
    samples = replace(
        problem(3), weights=masks / masks.sum(2, keepdim=True), scale=noise(3, 4).abs(), centre=noise(3, 4)
    )
    penalties = [L1(torch.tensor([1e-3, 0.02, 5])), L2(torch.tensor([0.01, 0.02, 0.0]), layer=1)]
    schedule = Schedule(steps, batch_size, tolerance=0.02)
    together = train(
        Networks.random((4, 5, 1), "tanh", [7, 8, 9], CPU), samples, cross_entropy, optimiser, schedule, penalties
    )
    for index in range(3):
        own, start = torch.tensor([index]), Networks.random((4, 5, 1), "tanh", [7 + index], CPU)
        alone = train(start, take(samples, own), cross_entropy, optimiser, schedule, [take(p, own) for p in penalties])
        assert_close(alone.networks.parameters[0], together.networks.parameters[index], atol=2e-3, rtol=0)
        assert (alone.steps, alone.stops) == ([together.steps[index]], [together.stops[index]])
    assert steps < 300 or len(set(together.steps)) > 1


def test_bold_driver_follows_equation_22():
    optimiser, gradient = BoldDriver(rate=1, decay=0.6), torch.ones(2, 3)
    state = optimiser.start(gradient)
    for step, losses in enumerate([[1.0, 1.0], [0.9, 1.0]]):
        _, rate = optimiser.propose(state, Slope(step, gradient, None, lambda losses=losses: torch.tensor(losses)))
    assert_close(rate[:, 0], torch.tensor([1.04, 0.6]))


@pytest.mark.parametrize("optimiser", [Adam(), BoldDriver(), Rprop()])
@pytest.mark.parametrize("penalty", [L1, GroupL1])
def test_a_linear_network_reaches_the_lasso_solution_with_exact_zeros(optimiser, penalty):
    # On orthonormal inputs the LASSO is soft thresholding, and groups of one weight are plain L1.
    X = noise(200, 4)
    X = torch.linalg.qr(X - X.mean(0)).Q * 200**0.5
    samples = Samples.whole(X, (X @ torch.tensor([1.0, -0.5, 0.1, 0.0]))[None] + 3)
    start = Networks.random((4, 1), "tanh", [0], CPU)
    weight, bias = train(
        start, samples, squared_error, optimiser, Schedule(1200), [penalty(torch.tensor([0.2]))]
    ).networks.layers[0]
    assert_close(weight[0, 0], torch.tensor([0.8, -0.3, 0, 0]), atol=5e-3, rtol=0)
    assert weight[0, 0, 2:].tolist() == [0, 0]
    assert bias.item() == pytest.approx(3, abs=0.01)


def test_group_penalty_removes_whole_inputs():
    start = Networks.random((4, 6, 1), "tanh", [0], CPU)
    penalties = [GroupL1(torch.tensor([0.08])), L2(torch.tensor([0.01]), layer=1)]
    weight = (
        train(start, problem(rows=400), cross_entropy, Adam(), Schedule(400), penalties).networks.layers[0].weight[0]
    )
    assert weight[:, 0].all()
    assert not weight[:, 1:].any()


@pytest.mark.parametrize("penalty", [L1, L2, GroupL1])
def test_a_penalty_has_the_gradient_of_its_value(penalty):
    weight, penalty = noise(2, 3, 4).requires_grad_(), penalty(torch.tensor([0.1, 2]))
    assert_close(penalty.gradient(weight), torch.autograd.grad(penalty.value(weight).sum(), weight)[0])


@pytest.mark.parametrize(
    ("schedule", "stop"),
    [
        (Schedule(30), Stop.STEP_LIMIT),
        (Schedule(9000, low_loss=0.2), Stop.LOW_LOSS),
        (Schedule(9000, tolerance=0.05), Stop.CONVERGED),
    ],
)
def test_training_says_why_it_stopped(schedule, stop):
    training = train(Networks.random((4, 5, 1), "tanh", [0], CPU), problem(), tanh_squared_error, Adam(), schedule)
    assert training.stops == [stop]
    assert (training.steps[0] < schedule.steps) == (stop != Stop.STEP_LIMIT)


def test_divergence_is_named():
    with pytest.raises(DivergenceError, match="learning rate"):
        train(Networks.random((4, 5, 1), "relu", [0], CPU), problem(), squared_error, BoldDriver(1e6), Schedule(20))


def test_global_settings_are_put_back():
    threads = torch.get_num_threads()
    with computing(threads + 1):
        assert torch.get_num_threads() == threads + 1
    assert torch.get_num_threads() == threads
    assert (torch.full((1 << 18,), 1e-30) * 1e-10).all()


@pytest.mark.parametrize(("name", "cause"), [("cuda:99", "no such GPU"), ("gpu", "Unknown device")])
def test_an_absent_device_is_named(name, cause):
    with pytest.raises(InputError, match=cause):
        find_device(name)
