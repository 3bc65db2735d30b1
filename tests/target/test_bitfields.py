import pytest

from drylane import DrylaneError
from drylane.target.bitfields import BitFields


def test_bit_fields_pack_and_unpack():
    fields = BitFields(low=(0, 3), flag=4, wide=(28, 67))
    bits = fields.pack(low=9, flag=1, wide=0xAB_1234_5678)
    assert bits == 0xA_B123_4567_8000_0019
    assert fields.unpack(bits) == {"low": 9, "flag": 1, "wide": 0xAB_1234_5678}
    assert fields.to_words(3, **fields.unpack(bits)) == [0x80000019, 0xB1234567, 0xA]
    with pytest.raises(DrylaneError, match="low must be from 0 to 15, not 16"):
        fields.pack(low=16)
