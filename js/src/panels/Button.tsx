interface Props {
  children: string;
  title?: string;
  disabled?: boolean;
  onClick(event: { currentTarget: HTMLElement }): void;
}

export const Button = (props: Props) => <button type="button" class="inif-button" {...props} />;
