"""Polynomials in several variables, as products of Chebyshev polynomials on [-1, 1]."""

from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebder, chebvander

from .arrays import Array


@cache
def _degrees(variables: int, degree: int) -> tuple[tuple[int, ...], ...]:
    """List each term's degree in every variable, in lexical order."""
    if not variables:
        return ((),)
    return tuple(
        (first, *rest)
        for first in range(degree + 1)
        for rest in _degrees(variables - 1, degree - first)
    )


class Basis:
    """The terms whose degrees add up to at most `degree`.

    Beyond [-1, 1] each factor goes on along its tangent, since a polynomial would run away there.
    """

    def __init__(self, variables: int, degree: int) -> None:
        self._degree = degree
        self._terms = np.array(_degrees(variables, degree), dtype=int).T
        self._to_slopes = chebder(np.eye(degree + 1))

    def _factors(self, x: Array) -> tuple[Array, Array]:
        """Return each term's factors (variables, terms, N) and slopes, at x (N, variables)."""
        inside = x.T.clip(-1, 1)
        values = chebvander(inside, self._degree)
        slopes = values[..., : len(self._to_slopes)] @ self._to_slopes
        values = values + slopes * (x.T - inside)[..., None]
        variables = np.arange(len(self._terms))[:, None]
        return values.mT[variables, self._terms], slopes.mT[variables, self._terms]

    def values(self, x: Array) -> Array:
        """Return the terms (N, terms) at x (N, variables)."""
        return np.asarray(self._factors(x)[0].prod(axis=0).T)

    def with_slopes(self, x: Array, coefficients: Array) -> tuple[Array, Array]:
        """Evaluate m polynomials (m, terms): their values (N, m) and slopes (N, m, variables)."""
        factors, factor_slopes = self._factors(x)
        slopes = np.empty((len(x), len(coefficients), len(factors)))
        for variable, slope in enumerate(factor_slopes):
            others = np.delete(factors, variable, axis=0).prod(axis=0)
            slopes[..., variable] = (coefficients @ (slope * others)).T
        return (coefficients @ factors.prod(axis=0)).T, slopes
