"""Where Open-Meteo is, and where its key is kept."""

from pydantic import BaseModel, ConfigDict, Field

ADDRESS = r"^https?://[^\s?#@]+$"


class OpenMeteoOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    wind_url: str = Field(
        default="https://archive-api.open-meteo.com",
        pattern=ADDRESS,
        description="Base address of the wind archive. With a key, Open-Meteo's `customer-` hosts are used.",
    )
    wave_url: str = Field(
        default="https://marine-api.open-meteo.com", pattern=ADDRESS, description="Base address of the marine service."
    )
    api_key_variable: str = Field(
        default="OPEN_METEO_API_KEY",
        pattern=r"^[A-Z_][A-Z0-9_]*$",
        description="The environment variable that holds a key for paid use. The key itself is never a setting.",
    )
    timeout: float = Field(default=60, gt=0, description="Seconds to wait for a reply.")
