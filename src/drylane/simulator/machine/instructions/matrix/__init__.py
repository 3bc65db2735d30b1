"""MFMA, SMFMAC, WMMA and SWMMAC.

A product has three stages. Its operands are unpacked into planes, the planes are multiplied tile by
tile, and the result is packed. A plane has one number for each lane: plane p has the element at
position p of each lane's registers. So the rows of 32-bit numbers are planes already.
"""
