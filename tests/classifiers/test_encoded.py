from sklearn.utils.estimator_checks import parametrize_with_checks

from hepsift.classifiers.qsn import QSN
from hepsift.classifiers.qsvm import QSVM
from hepsift.classifiers.vqc import VQC
from hepsift.classifiers.vqsn import VQSN


@parametrize_with_checks([QSN(), VQSN(), VQSN(register="compact"), VQC(), QSVM()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)
