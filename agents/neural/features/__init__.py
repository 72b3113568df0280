"""The inputs of the `relative` network, worked out from the observation. Its models depend on every detail here.

A card is known by its place: how many higher cards of its fruit are still in a hand or in the trick. So once the 8, 9
and 10 have gone, the 7 is to the network what the 10 was. The divisors only bring each feature near 0 to 1.

`compiled.py` makes them on a CPU. A GPU and an ONNX file need torch's operations, so `traced.py` is its twin, and a
test holds the two together. A game's own features are in the module of its name, in both forms.
"""
