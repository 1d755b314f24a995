"""A stand-in for CuPy that computes with NumPy, and refuses what CuPy refuses: silent copies to and from the host."""

import types

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


def _unwrap(value):
    if isinstance(value, tuple | list):
        return type(value)(map(_unwrap, value))
    if isinstance(value, np.ndarray):
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return value._data if isinstance(value, ndarray) else value


def _wrap(value):
    return ndarray(value) if isinstance(value, np.ndarray | np.generic) else value


def _call(function, arguments, options):
    return _wrap(function(*_unwrap(arguments), **{name: _unwrap(value) for name, value in options.items()}))


class ndarray(NDArrayOperatorsMixin):
    def __init__(self, data):
        self._data = np.asarray(data)

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __array_ufunc__(self, ufunc, method, *arguments, **options):
        return _call(getattr(ufunc, method), arguments, options)

    def __array_function__(self, function, _, arguments, options):
        return _call(function, arguments, options)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._data, name)
        return (lambda *arguments, **options: _call(found, arguments, options)) if callable(found) else _wrap(found)

    def __getitem__(self, index):
        return _wrap(self._data[_unwrap(index)])

    def __setitem__(self, index, value):
        self._data[_unwrap(index)] = _unwrap(value)

    def __len__(self):
        return len(self._data)

    def __bool__(self):
        return bool(self._data)

    def __float__(self):
        return float(self._data)

    def __int__(self):
        return int(self._data)

    def get(self):
        return self._data.copy()


module = types.ModuleType("cupy")
module.ndarray = ndarray
module.asarray = lambda value, **options: value if isinstance(value, ndarray) else ndarray(np.array(value, **options))
module.empty = lambda *arguments: ndarray(np.empty(*arguments))
module.broadcast_to, module.flatnonzero, module.isnan = np.broadcast_to, np.flatnonzero, np.isnan
