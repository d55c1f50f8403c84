import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.feature_selection import RFECV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator
from support import blobs, small_ensemble

import rpensemble


@pytest.mark.parametrize(
    "name", [name for name in rpensemble.__all__ if name.endswith("Classifier")]
)
def test_scikit_learn_checks(name):
    estimator = getattr(rpensemble, name)()
    check_estimator(estimator, on_skip=None)
    check_dataframe_column_names_consistency(name, estimator)


def test_grid_search_over_a_pipeline_with_frames_and_text_labels(make):
    X, y = blobs(shift=3)
    X, y = pd.DataFrame(X).add_prefix("gene "), np.array(["well", "ill"])[y]
    pipeline = make_pipeline(StandardScaler(), make()).set_output(transform="pandas")
    grid = {f"{pipeline.steps[-1][0]}__class_weight": [None, {"ill": 2}]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2).fit(X, y)
    assert search.best_score_ > 0.9
    assert np.array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X)
    )


def test_groups_never_vouch_for_themselves(make):
    """Each subject is measured ten times, and its label is a coin toss."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 10)
    X, y = rng.normal(size=(40, 30))[groups] + 0.01 * rng.normal(size=(400, 30)), groups % 2

    def error(**arguments):
        model = make().fit(X, y, **arguments)
        return model.cv_error_ if hasattr(model, "cv_error_") else model.tuning_curve_.errors[0]

    assert error(groups=np.char.add("subject ", groups.astype(str))) > max(0.3, error() + 0.15)


def test_verbose_draws_a_bar(make, capsys):
    make().fit(*blobs())
    assert capsys.readouterr().err == ""
    make(verbose=True).fit(*blobs())
    assert "100%" in capsys.readouterr().err


def test_feature_elimination_treats_n_components_as_it_does_for_pls():
    X, y = blobs(p=4)
    for model in (PLSRegression(2), small_ensemble(n_components=2)):
        with pytest.raises(ValueError, match="n_components"):
            RFECV(model, cv=2).fit(X, y)
        assert RFECV(model, cv=2, min_features_to_select=2).fit(X, y).n_features_ >= 2
    assert len(RFECV(small_ensemble(), cv=2).fit(X, y).cv_results_["n_features"]) == 4


def test_a_class_of_weight_zero_is_never_predicted(make):
    X, y = blobs(n_classes=3)
    assert set(make(class_weight={0: 0}).fit(X, y).predict(X)) == {1, 2}
