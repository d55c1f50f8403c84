import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn import metrics
from sklearn.naive_bayes import GaussianNB
from support import CLASSIFIERS, blobs, run_python, small_ensemble

from rpensemble import SignatureSelector, evaluate, plot

matplotlib.use("agg")
AWKWARD = ["cost $ in $\\nonsense", "_hidden_gene", "a_b^c"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def drawn_text(ax):
    """Rendering fails if a name is read as mathematics."""
    ax.figure.savefig(io.BytesIO(), format="png")
    return [text.get_text() for text in ax.figure.findobj(matplotlib.text.Text)]


@pytest.mark.parametrize("base", ["lda", "qda", "knn"])
@pytest.mark.parametrize(
    "options",
    [{}, {"projection": "sparse", "n_active": 3}, {"projection": "axis"}, {"scaling": None}],
)
@pytest.mark.parametrize("p", [6, 150])
def test_the_boundary_is_the_winners_own(base, options, p):
    X, y = blobs(80, p, 3)
    X *= 50
    model = small_ensemble(
        base=base, n_components=2, n_blocks=1, threshold=[1, 1, 1], **options
    ).fit(X, y)
    image = plot.projection(model, X, y).images[0]
    left, right, bottom, top = image.get_extent()
    Z = (X - model.center_) / model.scale_ @ model.projections_[0].T
    across, up = np.rint((Z - [left, bottom]) / [right - left, top - bottom] * 199).astype(int).T
    assert np.mean(image.get_array()[up, across] == model.predict(X)) > 0.92


@pytest.mark.parametrize("d", [1, 2, 3])
def test_names_are_drawn_as_typed(d):
    X, y = blobs(p=3, n_classes=3)
    X, y = pd.DataFrame(X, columns=AWKWARD), np.array(AWKWARD)[y]
    model = small_ensemble(n_components=d).fit(X, y)
    assert set(AWKWARD) <= set(drawn_text(plot.projection(model, X, y, rank=2)))
    assert set(AWKWARD) <= set(drawn_text(plot.feature_importances(model)))
    assert set(AWKWARD[:2]) <= set(drawn_text(plot.local_k(CLASSIFIERS["local"]().fit(X, y), X)))


def test_error_curves_agree_with_the_model():
    X, y = blobs(shift=0.8)
    X_new, y_new = blobs(300, shift=0.8, seed=1)
    model = small_ensemble().fit(X, y)
    _, ax = pyplot.subplots()
    assert plot.error_by_threshold(model, X_new, y_new, ax=ax) is ax
    shares = model.vote_fractions(X_new)[:, 1]
    for threshold, error in ax.lines[0].get_xydata():
        assert error == pytest.approx(np.mean((shares > threshold) != y_new))
    last = plot.error_by_blocks(model, X_new, y_new).lines[0].get_xydata()[-1]
    np.testing.assert_allclose(last, [40, 1 - model.score(X_new, y_new)])


def test_summaries_show_the_fitted_values():
    X, y = blobs()
    model = small_ensemble(base=["lda", "knn"], n_components=[2, 3]).fit(X, y)
    assert f"knn, d = 3: held-out error {model.trial_errors_[3]:.1%}" in drawn_text(
        plot.block_errors(model)
    )
    widths = [bar.get_width() for bar in plot.feature_importances(model, top=3).patches]
    assert widths == sorted(model.feature_importances_)[:-4:-1]
    auto = CLASSIFIERS["auto"]().fit(X, y)
    assert sum(bar.get_width() for bar in plot.families(auto).patches) == pytest.approx(1)
    weighted = CLASSIFIERS["weighted"](n_neighbors=7).fit(X, y)
    assert np.array_equal(
        plot.neighbor_weights(weighted).patches[0].get_data().values, weighted.weights_
    )
    local = CLASSIFIERS["local"]().fit(X[:, :1], y)
    assert np.array_equal(
        plot.local_k(local, X[:, :1]).collections[0].get_offsets()[:, 1], local.local_k(X[:, :1])
    )


def test_unsuitable_arguments():
    X, y = blobs(n_classes=3)
    model = small_ensemble().fit(X, y)
    with pytest.raises(ValueError, match="needs two classes"):
        plot.error_by_threshold(model, X, y)
    with pytest.raises(ValueError, match="not fitted to"):
        plot.error_by_blocks(model, X, y + 1)
    with pytest.raises(TypeError, match="AutoProjectionClassifier"):
        plot.families(model)


def test_extras_load_only_on_request_and_name_their_install_command():
    output = run_python("""
        import sys
        import rpensemble
        print(any(name in sys.modules for name in ("matplotlib", "dask", "distributed")))
        sys.modules["matplotlib"] = sys.modules["distributed"] = None
        for name, extra in (("plot", "plot"), ("distributed", "dask")):
            try:
                getattr(rpensemble, name)
            except ImportError as error:
                print(f'pip install "rpensemble[{extra}]"' in str(error))
    """)
    assert output.split() == ["False", "True", "True"]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_figures_for_a_paper_draw_names_as_typed(n_classes):
    X, y = blobs(p=3, n_classes=n_classes, shift=5)
    X, y = pd.DataFrame(X, columns=AWKWARD), np.array(AWKWARD)[y]
    found = evaluate(GaussianNB(), X, y, n_permutations=3, random_state=0)
    for draw in (plot.confusion, plot.held_out_scores):
        assert set(y) <= set(drawn_text(draw(found)))
    for draw in (plot.roc, plot.calibration, plot.permutations):
        assert len(drawn_text(draw(found))) > 5
    selector = SignatureSelector(0.99, random_state=0).fit(X, y)
    assert set(AWKWARD) <= set(drawn_text(plot.signature(selector)))
    assert AWKWARD[0] in "".join(drawn_text(plot.explanation(CLASSIFIERS["auto"]().fit(X, y), X)))


def test_figures_for_a_paper_show_the_results():
    X, y = blobs(60, 30)
    found = evaluate(GaussianNB(), X, y, n_permutations=0)
    area = metrics.auc(*plot.roc(found).lines[0].get_data())
    assert area == pytest.approx(metrics.roc_auc_score(y, found.proba[:, 1]))
    assert np.array_equal(plot.confusion(found).images[0].get_array(), found.confusion)
    frame = pd.DataFrame(X, columns=np.linspace(900, 400, 30))
    model = CLASSIFIERS["auto"]().fit(frame, y)
    bars = plot.explanation(model, frame, row=3, top=4).patches
    odds = np.diff(model.predict_log_proba(frame)).ravel()
    assert sum(bar.get_width() for bar in bars) == pytest.approx(
        (odds[3] - odds.mean()) * np.sign(odds[3]), abs=1e-4
    )
    assert plot.importance_spectrum(model, X=frame).get_xlim() == (900, 400)
    curve = plot.error_by_panel_size(model, X, y, [2, 99]).lines[0].get_xydata()
    assert curve.tolist() == [[2, model.set_params(max_features=2).fit(X, y).cv_error_]]


def test_the_report_is_one_page_in_which_names_stay_text(tmp_path):
    X, y = blobs()
    found = evaluate(GaussianNB(), X, np.array(["a & b", "<script>"])[y], n_permutations=3)
    found.save_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert page.count('src="data:image') == page.count("src=") == 5
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert not pyplot.get_fignums()
