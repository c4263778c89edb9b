"""What [result] asks of the rest of the study, checked before any event is read."""

from hepsift.inference.rates import WIDTH_METHODS
from hepsift.runtime.errors import InputError, nearest
from hepsift.study.analysis.settings import CrossSectionSettings, HiggsWidthSettings, LimitSettings
from hepsift.study.polynomial import STRENGTH
from hepsift.study.schema import Study


def check_result(study: Study) -> None:
    settings = study.result
    if isinstance(settings, LimitSettings):
        _check_coefficients(study, settings)
    elif isinstance(settings, CrossSectionSettings | HiggsWidthSettings):
        for name, sample in study.samples.items():
            if sample.is_eft:
                raise InputError(
                    f'samples.{name}: kind = "{settings.kind}" measures a signal that scales by '
                    'one factor; remove its coefficients, or use kind = "limits"'
                )
    if isinstance(settings, HiggsWidthSettings):
        _check_rates(study, settings)


def _check_coefficients(study: Study, settings: LimitSettings) -> None:
    known: set[str] = set()
    for channel in study.whole_channels().values():
        for sample in study.samples_in(channel).values():
            known.update(sample.coefficients, *sample.reweighting.values())
            if sample.role == "signal" and not sample.is_eft:
                known.add(STRENGTH)
    for key in ("threshold_at", "workspace_at"):
        for name, value in getattr(settings, key).items():
            if name not in known:
                raise InputError(f"result.{key}: no coefficient {name!r}. {nearest(name, known)}")
            if value == 0:
                raise InputError(f"result.{key}: there is no signal at {name} = 0; pick a value")


def _check_rates(study: Study, settings: HiggsWidthSettings) -> None:
    simulated = [name for name, sample in study.samples.items() if sample.role != "data"]
    for rate, names in settings.measured.items():
        for name in names:
            if name not in simulated:
                hint = nearest(name, simulated)
                raise InputError(f"result.measured.{rate}: no simulated sample {name!r}. {hint}")
    known = {*settings.measured, *settings.given}
    lacking = {method: sorted(powers.keys() - known) for method, powers in WIDTH_METHODS.items()}
    method = min(lacking, key=lambda method: len(lacking[method]))
    if lacking[method]:
        raise InputError(
            f"result: no method has all its inputs. The nearest is {method}: add "
            f"{', '.join(lacking[method])} to `measured` or `given`"
        )
