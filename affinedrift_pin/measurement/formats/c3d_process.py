"""Run as a script: read the C3D file named on the command line, and write its markers to standard output."""

import io
import sys

import ezc3d
import numpy as np

if __name__ == "__main__":
    capture = ezc3d.c3d(sys.argv[1])
    point = capture["parameters"]["POINT"]
    packed = io.BytesIO()
    np.savez(
        packed,
        points=capture["data"]["points"][:3].T,
        rate=capture["header"]["points"]["frame_rate"],
        labels=np.array(
            [label for key in sorted(point) if key.startswith("LABELS") for label in point[key]["value"]], str
        ),
        unit="".join(point["UNITS"]["value"][:1]),
    )
    sys.stdout.buffer.write(packed.getvalue())
