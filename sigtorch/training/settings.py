"""What a user may choose about fine-tuning."""

from dataclasses import dataclass

from sigtorch.errors import SigtorchError, require_choice, require_count, require_number

PRECISIONS = "auto", "bfloat16", "float16", "float32"


@dataclass(frozen=True, kw_only=True)
class FineTuning:
    """The seed is the development writers' own."""

    weights: str = "timm/resnet18.a1_in1k"  # a Hugging Face model's name, or a file
    steps: int = 2500
    batch_writers: int = 5
    learning_rate: float = 0.01  # at its peak, as a share of each tensor's typical size
    precision: str = "auto"

    def __post_init__(self) -> None:
        require_count("steps", self.steps)
        require_count("batch_writers", self.batch_writers)
        require_number("learning_rate", self.learning_rate)
        if self.learning_rate <= 0:
            raise SigtorchError(f"learning_rate must be above 0; got {self.learning_rate!r}")
        require_choice("precision", self.precision, *PRECISIONS)
