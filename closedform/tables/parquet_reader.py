"""Reading a Parquet file in chunks."""

from collections.abc import Iterator

import pandas as pd

from closedform.tables.chunks import RawChunk
from closedform.tables.data_file import DataFile


def read_parquet_chunks(file: DataFile, chunk_cells: int) -> Iterator[RawChunk]:
    """Yield chunks of about `chunk_cells` cells, indexed by one-based row number.

    An unnamed pandas index becomes an unnamed column.
    """
    from pyarrow.parquet import ParquetFile

    with ParquetFile(file.seekable_path, pre_buffer=False, buffer_size=1 << 20) as parquet:
        names = [
            "" if name.startswith("__index_level_") else name for name in parquet.schema_arrow.names
        ]
        rows_per_chunk = chunk_cells // max(len(names), 1) + 1
        row_number = 1
        for batch in parquet.iter_batches(rows_per_chunk, use_threads=False):
            frame = batch.to_pandas(ignore_metadata=True).set_axis(range(len(names)), axis=1)
            frame.index = pd.RangeIndex(row_number, row_number + len(frame), name="row")
            row_number += len(frame)
            yield RawChunk(names, frame)
