"""What a user can say about a file, where it is ambiguous."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    """Needed only when a message asks for one."""

    model_config = ConfigDict(extra="forbid")

    separator: str | None = Field(
        None, min_length=1, max_length=1, description="The character between a text file's fields."
    )
    encoding: str | None = Field(None, description="For text other than UTF-8, UTF-16 or cp1252.")
    header_row: int | None = Field(None, ge=1, description="The row with the names, from 1.")
    sheet: str | None = Field(None, description="The sheet of a workbook with several.")
    decimal: Literal[".", ","] | None = Field(None, description="Settles numbers such as 1,234.")
    dates: Literal["day-first", "month-first"] | None = Field(
        None, description="Settles dates such as 01/02/2024."
    )
    blanks: list[str] = Field([], description="More spellings of a missing number or date.")


def option_hint(name: str, example: str) -> str:
    return f"--{name.replace('_', '-')} {example} (in a config, `{name}` under the data set)"
